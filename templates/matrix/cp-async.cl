@ -- NVIDIA's asynchronous copies from global to local memory, or their emulation. It takes the `instruction`, and the
@ -- `capacity`: how many copies a work-item may have in flight.
// CP_ASYNC starts to copy `size` bytes, a literal 4, 8 or 16. Only the first `bytes` are read, and the rest are zeros.
// CP_ASYNC_UNCACHED copies 16, past the first-level cache. CP_ASYNC_COMMIT ends a group of copies, and CP_ASYNC_WAIT
// waits until only the last `pending` groups can be in flight. A queue starts as `{0}`.
@ if not instruction.emulated then
typedef struct { int unused; } copy_queue;
#define CP_ASYNC(queue, to, from, size, bytes) \
    __asm__ volatile("cp.async.ca.shared.global [%0], [%1], " #size ", %2;" \
                     :: "r"((uint)(size_t)(to)), "l"(from), "r"(bytes) : "memory")
#define CP_ASYNC_UNCACHED(queue, to, from) \
    __asm__ volatile("cp.async.cg.shared.global [%0], [%1], 16;" :: "r"((uint)(size_t)(to)), "l"(from) : "memory")
#define CP_ASYNC_COMMIT(queue) __asm__ volatile("cp.async.commit_group;" ::: "memory")
#define CP_ASYNC_WAIT(queue, pending) __asm__ volatile("cp.async.wait_group " #pending ";" ::: "memory")
@ else
// A copy spoils its destination when it starts, and fills it only when it is waited for. So a kernel that counts on
// either the old or the new contents in between gives a wrong result.
typedef struct { local uchar *to; global const uchar *from; int size, bytes, group; } queued_copy;
typedef struct { int started, finished, groups; queued_copy copies[${capacity}]; } copy_queue;

INLINE void start_copy(copy_queue *queue, local uchar *to, global const uchar *from, const int size, const int bytes)
{
    MATRIX_UNROLLED for (int i = 0; i < size; i++)
        to[i] = 0xff;
    if (((size_t)to | (size_t)from) % size != 0) // the hardware would fault
        return;
    queued_copy *copy = &queue->copies[queue->started++ % ${capacity}];
    copy->to = to, copy->from = from, copy->size = size, copy->bytes = bytes, copy->group = queue->groups;
}

INLINE void finish_copies(copy_queue *queue, const int pending)
{
    MATRIX_UNROLLED for (; queue->finished < queue->started; queue->finished++) {
        const queued_copy *copy = &queue->copies[queue->finished % ${capacity}];
        if (copy->group >= queue->groups - pending)
            break;
        MATRIX_UNROLLED for (int i = 0; i < copy->size; i++)
            copy->to[i] = i < copy->bytes ? copy->from[i] : 0;
    }
}

#define CP_ASYNC(queue, to, from, size, bytes) \
    start_copy(queue, (local uchar *)(to), (global const uchar *)(from), size, bytes)
#define CP_ASYNC_UNCACHED(queue, to, from) CP_ASYNC(queue, to, from, 16, 16)
#define CP_ASYNC_COMMIT(queue) (queue)->groups++
#define CP_ASYNC_WAIT(queue, pending) finish_copies(queue, pending)
@ end
