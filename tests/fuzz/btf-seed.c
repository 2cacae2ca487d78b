// One member of each shape that kmod/layout.c asks for, as the seed of the BTF fuzz target.
#include <stdbool.h>

typedef struct {
    int counter;
} atomic_t;

struct mutex {
    long owner;
};

struct amdgpu_reset_domain {
    atomic_t in_gpu_reset;
};

struct amdgpu_device {
    struct pci_dev* pdev;
    enum amd_hw_ip_block_type { GC_HWIP = 1, MAX_HWIP } asic_type;
    volatile bool shutdown;
    bool in_suspend : 1;
    struct mutex srbm_mutex;
    unsigned ip_versions[2][3];
    const unsigned* reg_offset[2][3];
    struct amdgpu_reset_domain* reset_domain;
    struct {
        struct {
            unsigned bitmap[2][4][4];
        } cu_info;
    } gfx;
} device;
