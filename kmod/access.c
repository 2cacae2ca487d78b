// SPDX-License-Identifier: GPL-2.0 OR MIT
/* What the administrator decides: who may count, and which cards have passed their self-test. */
#include <linux/capability.h>
#include <linux/cred.h>
#include <linux/moduleparam.h>

#include "card.h"

static uint group = -1;
module_param(group, uint, 0644);
MODULE_PARM_DESC(group,
		 "Id of a group whose members may count without CAP_PERFMON (default: none)");

static char *passed = "";
module_param(passed, charp, 0444);
MODULE_PARM_DESC(passed, "Self-tested cards, as <PCI address>/<PCI device id>[,...]");

/* Counters show every user's activity on the card. */
bool gpuc_may_count(void)
{
	kgid_t admitted = KGIDT_INIT(READ_ONCE(group));

	if (gid_valid(admitted) && in_group_p(admitted))
		return true;
	return perfmon_capable();
}

bool gpuc_passed_before(struct pci_dev *pdev)
{
	char wanted[GPUC_ADDRESS_SIZE + sizeof("/ffff")];
	size_t length = scnprintf(wanted, sizeof(wanted), "%s/%04x", pci_name(pdev), pdev->device);

	for (const char *entry = passed; *entry; entry += strspn(entry, ",")) {
		size_t entry_length = strcspn(entry, ",");

		if (entry_length == length && !strncasecmp(entry, wanted, length))
			return true;
		entry += entry_length;
	}
	return false;
}
