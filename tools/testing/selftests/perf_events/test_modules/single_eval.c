// SPDX-License-Identifier: GPL-2.0
/* A tracepoint whose assign gives another record each time that it runs. */
#include <linux/debugfs.h>
#include <linux/interrupt.h>
#include <linux/irq_work.h>
#include <linux/module.h>
#include <linux/uaccess.h>

#ifdef CONFIG_X86_LOCAL_APIC
#include <asm/apic.h>
#include <asm/nmi.h>
#endif

#include "single_eval_request.h"

struct hit {
	enum context context;
	bool nested;
	u32 seq;
	u32 bytes;
	char text[16];
};

static u32 evaluate(const struct hit *hit);
static void fill_bytes(u8 *bytes, const struct hit *hit);

#define CREATE_TRACE_POINTS
#include "single_eval_events.h"

static atomic_t evaluations;
static struct dentry *control;

/* Only one task at a time may ask for nested hits. */
static u32 nested_seq;
static bool awaited[NR_CONTEXTS];

static void fire(enum context context, u32 seq, u32 bytes, bool nested)
{
	struct hit hit = { context, nested, seq, bytes + seq % 16 };

	snprintf(hit.text, sizeof(hit.text), "hit %u", seq);
	trace_hit(&hit);
}

static void fire_nested(enum context context)
{
	fire(context, nested_seq, 32 * context, true);
	WRITE_ONCE(awaited[context], false);
}

static void on_softirq(struct tasklet_struct *tasklet)
{
	fire_nested(IN_SOFTIRQ);
}

static void on_hardirq(struct irq_work *work)
{
	fire_nested(IN_HARDIRQ);
}

#ifdef CONFIG_X86_LOCAL_APIC
static int on_nmi(unsigned int type, struct pt_regs *regs)
{
	if (!READ_ONCE(awaited[IN_NMI]))
		return NMI_DONE;

	fire_nested(IN_NMI);
	return NMI_HANDLED;
}

#define take_nmis()	register_nmi_handler(NMI_LOCAL, on_nmi, 0, KBUILD_MODNAME)
#define leave_nmis()	unregister_nmi_handler(NMI_LOCAL, KBUILD_MODNAME)
#define send_nmi()	__apic_send_IPI_mask(cpumask_of(smp_processor_id()), NMI_VECTOR)
#else
#define take_nmis()	0
#define leave_nmis()	do { } while (0)
#define send_nmi()	do { } while (0)
#endif

/* On PREEMPT_RT a softirq cannot interrupt a tracepoint. */
#define CAN_NEST	(IS_ENABLED(CONFIG_X86_LOCAL_APIC) && !IS_ENABLED(CONFIG_PREEMPT_RT))

static DECLARE_TASKLET(softirq, on_softirq);
static struct irq_work hardirq = IRQ_WORK_INIT_HARD(on_hardirq);

/* Returns once this CPU has had a hit in @context. */
static void interrupt_by(enum context context)
{
	WRITE_ONCE(awaited[context], true);

	if (context == IN_SOFTIRQ) {
		local_bh_disable();
		tasklet_schedule(&softirq);
		local_bh_enable();
	} else if (context == IN_HARDIRQ) {
		irq_work_queue(&hardirq);
	} else {
		send_nmi();
	}

	while (READ_ONCE(awaited[context]))
		cpu_relax();
}

static u32 evaluate(const struct hit *hit)
{
	u32 evaluation = atomic_inc_return(&evaluations);

	if (hit->nested && hit->context != IN_NMI)
		interrupt_by(hit->context + 1);
	return evaluation;
}

static void fill_bytes(u8 *bytes, const struct hit *hit)
{
	for (u32 i = 0; i < hit->bytes; i++)
		bytes[i] = byte_of(hit->seq, i);
}

static void other_probe(void *data, const struct hit *hit)
{
}

static ssize_t control_write(struct file *file, const char __user *buf, size_t size, loff_t *pos)
{
	struct request req;

	if (size != sizeof(req) || copy_from_user(&req, buf, size) || req.bytes > MAX_BYTES)
		return -EINVAL;
	if (req.action == HIT_NESTED && !CAN_NEST)
		return -EOPNOTSUPP;

	if (req.action == ADD_PROBE)
		return register_trace_hit(other_probe, NULL) ?: size;
	if (req.action == REMOVE_PROBE)
		return unregister_trace_hit(other_probe, NULL) ?: size;

	for (u32 seq = req.seq; seq != req.seq + req.hits; seq++) {
		if (req.action == HIT_AFTER_DIRT)
			trace_dirt(DIRT);
		if (req.action == HIT_NESTED)
			nested_seq = seq;
		fire(IN_TASK, seq, req.bytes, req.action == HIT_NESTED);
	}
	return size;
}

static ssize_t control_read(struct file *file, char __user *buf, size_t size, loff_t *pos)
{
	u32 value = atomic_read(&evaluations);

	return simple_read_from_buffer(buf, size, pos, &value, sizeof(value));
}

static const struct file_operations control_fops = {
	.owner	= THIS_MODULE,
	.read	= control_read,
	.write	= control_write,
};

static int __init single_eval_init(void)
{
	int err = take_nmis();

	if (!err)
		control = debugfs_create_file(KBUILD_MODNAME, 0600, NULL, NULL, &control_fops);
	return err;
}
module_init(single_eval_init);

static void __exit single_eval_exit(void)
{
	debugfs_remove(control);
	leave_nmis();
	irq_work_sync(&hardirq);
	tasklet_kill(&softirq);
}
module_exit(single_eval_exit);

MODULE_DESCRIPTION("Counts the evaluations of a tracepoint's assign");
MODULE_LICENSE("GPL");
