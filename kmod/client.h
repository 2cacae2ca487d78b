/* SPDX-License-Identifier: GPL-2.0 OR MIT */
#ifndef GPUC_CLIENT_H
#define GPUC_CLIENT_H

#include "card.h"

/* An open file. */
struct gpuc_client {
	struct gpuc_card *card;
	unsigned int detachments; /* the card's, at open */
};

long gpuc_ioctl(struct file *file, unsigned int command, unsigned long argument);

#endif
