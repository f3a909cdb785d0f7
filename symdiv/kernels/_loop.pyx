"""The ufunc loop around a divergence kernel: strides, orders, threads, signals and flags."""

cimport numpy as cnp
from cpython.exc cimport PyErr_Occurred
from cpython.mem cimport PyMem_Calloc
from libc.math cimport NAN
from libc.stdlib cimport free, malloc
from libc.string cimport strcpy
from numpy cimport npy_intp
from posix.time cimport CLOCK_MONOTONIC, clock_gettime, timespec

cnp.import_array()
cnp.import_ufunc()

cdef extern from "<fenv.h>" nogil:
    int FE_DIVBYZERO, FE_INVALID, FE_OVERFLOW, FE_UNDERFLOW
    int fetestexcept(int)
    int feclearexcept(int)

cdef extern from "<pthread.h>" nogil:
    ctypedef struct pthread_t:
        pass
    int pthread_create(pthread_t *, void *, void *(*)(void *) noexcept nogil, void *)
    int pthread_detach(pthread_t)

cdef extern from "<sched.h>" nogil:
    int sched_yield()

cdef extern from "Python.h":
    int check_signals "PyErr_CheckSignals"()  # leaves the exception set, for NumPy to raise

cdef extern from * nogil:
    """
    static _Thread_local size_t unwatched;
    static _Thread_local double next_look;
    """
    size_t unwatched  # values that this thread has begun since it last read the clock
    double next_look  # when it should next look for a signal
    npy_intp fetch_and_add "__sync_fetch_and_add"(npy_intp *, npy_intp)

cdef enum:
    MOST_PARAMETERS = 8
    MOST_THREADS = 64
    BUFFER = 512
    SHARE = 1 << 17  # fewer values than this do not repay starting a thread
    PORTION = 1 << 15  # how many values a thread claims at a time

cdef double lowest_order = 1e-100, highest_order = 1e100
cdef int threads = 1

#: The orders for which the generator bounds the error.
ORDER_RANGE = (lowest_order, highest_order)
MAX_PARAMETERS = MOST_PARAMETERS

ctypedef struct Signature:
    divergence_kernel kernel
    int parameters
    int output  # the output's place among the arguments, after the order if there is one
    cnp.PyUFuncGenericFunction loops[1]
    void *data[1]
    char types[MOST_PARAMETERS + 2]
    char name[64]

ctypedef struct Job:
    const Signature *signature
    char **args
    const npy_intp *steps
    npy_intp size

ctypedef struct Team:
    Job job
    npy_intp claimed, finished  # values
    npy_intp members  # threads that may still read this


def set_threads(int count):
    """Set how many threads a kernel may use on a large array, and return the previous number."""
    global threads
    if count < 1:
        raise ValueError(f"the number of threads must be at least 1, not {count}")
    previous, threads = threads, min(count, MOST_THREADS)
    return previous


cdef inline double *item(const Job *job, int argument, npy_intp i) noexcept nogil:
    return <double *>(job.args[argument] + i * job.steps[argument])


cdef void run_at_order(const Job *job, double order, npy_intp start, npy_intp stop) noexcept nogil:
    """Call the kernel on the arrays themselves if they are contiguous, else through buffers."""
    cdef double buffers[MOST_PARAMETERS][BUFFER]
    cdef const double *inputs[MOST_PARAMETERS]
    cdef int k, output = job.signature.output
    cdef bint contiguous = job.steps[output] == sizeof(double)
    cdef npy_intp i, count

    if not lowest_order <= order <= highest_order:
        for i in range(start, stop):
            item(job, output, i)[0] = NAN
        return
    for k in range(job.signature.parameters):
        contiguous &= job.steps[k] == sizeof(double)
        inputs[k] = item(job, k, start)
    if contiguous:
        job.signature.kernel(inputs, order, item(job, output, start), stop - start)
        return
    while start < stop:
        count = min(stop - start, <npy_intp>BUFFER)
        for k in range(job.signature.parameters):
            inputs[k] = buffers[k]
            for i in range(count):
                buffers[k][i] = item(job, k, start + i)[0]
        job.signature.kernel(inputs, order, buffers[0], count)
        for i in range(count):
            item(job, output, start + i)[0] = buffers[0][i]
        start += count


cdef void run(const Job *job, npy_intp start, npy_intp end) noexcept nogil:
    """Split part of a job into runs of equal order."""
    cdef int place = job.signature.parameters
    cdef npy_intp stop
    cdef double order

    if place == job.signature.output:
        run_at_order(job, 1.0, start, end)
        return
    while start < end:
        order = item(job, place, start)[0]
        stop = start + 1 if job.steps[place] else end
        while stop < end and item(job, place, stop)[0] == order:
            stop += 1
        run_at_order(job, order, start, stop)
        start = stop


cdef bint must_run_in_order(const Job *job) noexcept nogil:
    """Whether the output overlaps an input at a shift, which NumPy allows if it trails it."""
    cdef int k, output = job.signature.output
    cdef const double *first = item(job, output, 0)
    cdef const double *last = item(job, output, job.size - 1)
    cdef const double *a
    cdef const double *b

    for k in range(output):
        a, b = item(job, k, 0), item(job, k, job.size - 1)
        if (a != first or b != last) and (
            min(a, b) <= max(first, last) and min(first, last) <= max(a, b)
        ):
            return True
    return first == last


cdef bint interrupted(npy_intp count) noexcept nogil:
    """Say whether to skip the next `count` values. This takes the GIL ten times a second at most.

    The count runs across calls, since NumPy makes many short ones when it broadcasts. It goes on
    making them after an exception, so that is looked for again until it has been raised.
    """
    global unwatched, next_look
    cdef timespec clock
    unwatched += count
    if unwatched < PORTION:
        return False
    clock_gettime(CLOCK_MONOTONIC, &clock)
    cdef double now = clock.tv_sec + 1e-9 * clock.tv_nsec
    if now >= next_look:
        with gil:
            if PyErr_Occurred() != NULL or check_signals() < 0:
                return True
        next_look = now + 0.1
    unwatched = 0
    return False


cdef void run_alone(const Job *job) noexcept nogil:
    cdef npy_intp stop, start = 0
    while start < job.size:
        stop = min(start + PORTION, job.size)
        if interrupted(stop - start):
            return
        run(job, start, stop)
        start = stop


cdef void run_portions(Team *team, bint calling) noexcept nogil:
    cdef npy_intp stop, size = team.job.size, start = fetch_and_add(&team.claimed, PORTION)
    while start < size:
        stop = min(start + PORTION, size)
        if calling and interrupted(PORTION):  # count all that is unclaimed as finished
            stop += max(size - fetch_and_add(&team.claimed, size), 0)
            fetch_and_add(&team.finished, stop - start)
            return
        run(&team.job, start, stop)
        fetch_and_add(&team.finished, stop - start)
        start = fetch_and_add(&team.claimed, PORTION)


cdef void leave(Team *team) noexcept nogil:
    if fetch_and_add(&team.members, -1) == 1:
        free(team)


cdef void *help_out(void *team) noexcept nogil:
    run_portions(<Team *>team, False)
    leave(<Team *>team)
    return NULL


cdef void run_in_threads(const Job *job, int count) noexcept nogil:
    """Start threads for this call alone, since a pool would not survive a fork.

    The call waits for the work and not for the threads, which may be slow to start or to end.
    """
    cdef Team *team = <Team *>malloc(sizeof(Team))
    cdef pthread_t thread

    if team == NULL:
        run_alone(job)
        return
    team[0] = Team(job[0], 0, 0, count)
    for _ in range(count - 1):
        if pthread_create(&thread, NULL, help_out, team) == 0:
            pthread_detach(thread)
        else:
            fetch_and_add(&team.members, -1)
    run_portions(team, True)
    while fetch_and_add(&team.finished, 0) < job.size:
        sched_yield()
    leave(team)


cdef void loop(
    char **args, const npy_intp *sizes, const npy_intp *steps, void *data
) noexcept nogil:
    cdef Job job = Job(<Signature *>data, args, steps, sizes[0])
    cdef int count = min(<npy_intp>threads, sizes[0] // SHARE)
    cdef int watched = FE_DIVBYZERO | FE_INVALID | FE_OVERFLOW | FE_UNDERFLOW
    cdef int before = fetestexcept(watched), raised

    if count > 1 and not must_run_in_order(&job):
        run_in_threads(&job, count)
    else:
        run_alone(&job)
    # Lanes that a piece discards raise flags too, and NumPy would turn them into warnings.
    raised = fetestexcept(watched) & ~before
    if raised:
        feclearexcept(raised)


cdef object make_ufunc(divergence_kernel kernel, int parameters, bint takes_order, str name):
    # NumPy keeps pointers into this for as long as the ufunc lives, which is to the end.
    cdef Signature *signature = <Signature *>PyMem_Calloc(1, sizeof(Signature))
    cdef bytes label = name.encode()[:sizeof(signature.name) - 1]
    if signature == NULL:
        raise MemoryError
    if not 1 <= parameters <= MOST_PARAMETERS:
        raise ValueError(f"a kernel takes 1 to {MOST_PARAMETERS} arrays, not {parameters}")
    signature.kernel, signature.parameters = kernel, parameters
    signature.output = parameters + takes_order
    signature.loops[0], signature.data[0] = <cnp.PyUFuncGenericFunction>loop, signature
    for k in range(signature.output + 1):
        signature.types[k] = cnp.NPY_DOUBLE
    strcpy(signature.name, label)
    return cnp.PyUFunc_FromFuncAndData(
        signature.loops, signature.data, signature.types, 1, signature.output, 1,
        cnp.PyUFunc_None, signature.name, NULL, 0,
    )
