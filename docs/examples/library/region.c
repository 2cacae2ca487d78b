#include "saxpy.h"

#include <err.h>
#include <gpucounter.h>
#include <stdio.h>

int main(void) {
    struct gpuc_profile* profile = gpuc_profile_open(NULL, "Wavefronts,FetchSize", NULL);
    if (!profile)
        errx(1, "%s", gpuc_last_error());
    run_saxpy(); /* keeps setting up out of the measurement */
    while (gpuc_profile_pending(profile)) {
        gpuc_profile_begin(profile, "saxpy");
        run_saxpy();
        gpuc_profile_end(profile);
    }
    printf("Wavefronts %g\n", gpuc_profile_value(profile, "Wavefronts"));
    printf("FetchSize %g\n", gpuc_profile_value(profile, "FetchSize"));
    gpuc_profile_close(profile);
}
