"""Contain the current process: Landlock for files, seccomp for the rest, and resource limits."""

import ctypes
import errno
import os
import signal
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from jaxcourse.layout import PACKAGE, Course
from jaxcourse.libraries import library_folders

SYSTEM_FILES = (
    "/lib /lib64 /usr/lib /usr/lib64 /usr/share/fonts /usr/share/zoneinfo /etc/ld.so.cache "
    "/etc/localtime /proc/self /proc/cpuinfo /proc/meminfo /proc/stat /sys/devices/system/cpu "
    "/sys/devices/system/node /dev/urandom /dev/random /dev/zero"
)

# Everything else fails: sockets, new processes, changes of a file's owner, and so on.
ALLOWED_CALLS = """
    access arch_prctl brk chdir clock_getres clock_gettime clock_nanosleep close close_range
    copy_file_range dup dup2 dup3 epoll_create epoll_create1 epoll_ctl epoll_pwait epoll_pwait2
    epoll_wait eventfd2 exit exit_group faccessat faccessat2 fadvise64 fchdir fdatasync flock fstat
    fstatfs fsync ftruncate futex futex_waitv get_mempolicy getcpu getcwd getdents getdents64
    getegid geteuid getgid getgroups getitimer getpgrp getpid getppid getrandom getrlimit getrusage
    getsockname getsockopt gettid gettimeofday getuid lseek lstat madvise mbind membarrier mincore
    mkdir mkdirat mmap mprotect mremap msync munmap nanosleep newfstatat pause pipe
    pipe2 poll ppoll pread64 pselect6 pwrite64 read readlink readlinkat readv recvfrom rename
    renameat renameat2 restart_syscall rmdir rseq rt_sigaction rt_sigprocmask rt_sigreturn
    rt_sigsuspend sched_getaffinity sched_getparam sched_getscheduler sched_yield select sendfile
    sendto set_robust_list set_tid_address setitimer alarm sigaltstack stat statfs statx sysinfo
    time times umask uname unlink unlinkat write writev
"""
# Landlock cannot confine these, and `shutil.copy` makes them. They report success and do nothing.
IGNORED_CALLS = "chmod fchmod fchmodat fchmodat2 utimensat listxattr llistxattr flistxattr"
CLONE_THREAD, PR_SET_PDEATHSIG, PR_SET_NAME = 0x10000, 1, 15
AF_UNIX, SOCK_STREAM, SOCK_TYPE_MASK = 1, 1, 0xF
HARMLESS_FCNTLS = (0, 1, 2, 3, 4, 1030)  # duplicate a descriptor; get and set its flags
FILE_LOCKS = (5, 6, 7, 36, 37, 38)  # Orbax locks the files of a checkpoint
HARMLESS_IOCTLS = (0x5401, 0x5413, 0x5421, 0x5450, 0x5451)  # is it a terminal; blocking; inherit


def why_unavailable() -> str | None:
    """None if this system can contain a process."""
    if sys.platform != "linux":
        return "it needs Linux"
    try:
        import landlock

        ctypes.set_errno(0)
        landlock.landlock_abi_version()
    except Exception:
        return "this kernel offers no Landlock (Linux 5.13 or newer, with Landlock enabled)"
    try:
        import pyseccomp  # noqa: F401
    except Exception:
        return "the system library libseccomp was not found"
    return None


def readable_paths(secrets: Iterable[Path]) -> list[Path]:
    """Python, its libraries and this package, less any of `secrets` that lie among them."""
    libraries = library_folders()
    prefixes = [Path(p, lib) for p in (sys.prefix, sys.base_prefix) for lib in ("lib", "lib64")]
    roots = {path.resolve() for path in [PACKAGE, *libraries, *prefixes] if path.exists()}
    roots |= {Path(p).resolve() for p in SYSTEM_FILES.split() if os.path.exists(p)}
    hidden = {secret.resolve() for secret in secrets}
    hidden |= {Course.installed().root / name for name in ("source", "autograder/answers")}
    # Another Python on this system may have its own copy of the course.
    for root in roots:
        for pattern in ("", "python*/*-packages/"):
            with suppress(OSError):
                hidden.update(root.glob(f"{pattern}jaxcourse/content"))
    return [path for root in roots for path in _around(root, hidden)]


def _around(path: Path, hidden: set[Path]) -> Iterator[Path]:
    """Landlock only grants, so a folder with a secret in it is granted child by child."""
    if path in hidden:
        return
    if not any(secret.is_relative_to(path) for secret in hidden):
        yield path
        return
    for child in path.iterdir():
        if not child.is_symlink():
            yield from _around(child, hidden)


def die_with_parent() -> None:
    ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL)


def limit_resources(memory_bytes: int, file_bytes: int) -> None:
    if sys.platform == "win32":
        return
    import resource

    limits = {resource.RLIMIT_FSIZE: file_bytes, resource.RLIMIT_CORE: 0}
    if sys.platform == "linux":
        limits[resource.RLIMIT_DATA] = memory_bytes
    for kind, value in limits.items():
        # This fails only where the system's own limit is lower already.
        with suppress(ValueError):
            resource.setrlimit(kind, (value, value))


def contain(readable: Iterable[Path], writable: Iterable[Path]) -> None:
    """From here on this process, which must have one thread, reaches nothing else."""
    from landlock import FSAccess, Ruleset

    ctypes.set_errno(0)
    rules = Ruleset()
    for path in [*readable, Path("/proc/self").resolve()]:
        with suppress(FileNotFoundError, PermissionError):
            listing = FSAccess.READ_DIR if path.is_dir() else FSAccess(0)
            rules.allow(path, rules=FSAccess.READ_FILE | listing)
    # Imports list folders, also those that were granted child by child. Names are no secret.
    listed = [Path(e) for e in sys.path if e.startswith(sys.prefix)] + library_folders()
    rules.allow(PACKAGE, *filter(Path.is_dir, listed), rules=FSAccess.READ_DIR)
    rules.allow(os.devnull, rules=FSAccess.READ_FILE | FSAccess.WRITE_FILE)
    rules.allow(*writable, rules=FSAccess.all())
    rules.apply()
    _filter_system_calls()


def _filter_system_calls() -> None:
    import pyseccomp as seccomp
    from pyseccomp import ALLOW, EQ, MASKED_EQ, Arg

    calls = seccomp.SyscallFilter(seccomp.ERRNO(errno.EPERM))

    def rule(name: str, *conditions: Arg, action: int = ALLOW) -> None:
        # An older libseccomp, or another processor, may not know the name.
        if seccomp.resolve_syscall(seccomp.Arch.NATIVE, name) >= 0:
            calls.add_rule(action, name, *conditions)

    for name in ALLOWED_CALLS.split():
        rule(name)
    for name in IGNORED_CALLS.split():
        rule(name, action=seccomp.ERRNO(0))
    # Before Linux 6.2, Landlock lets a file be emptied by one who opens it without writing.
    for name, flags in (("open", 1), ("openat", 2)):
        rule(name, Arg(flags, MASKED_EQ, os.O_TRUNC, 0))
        for mode in (os.O_WRONLY, os.O_RDWR):
            rule(name, Arg(flags, MASKED_EQ, os.O_ACCMODE, mode))
    rule("clone", Arg(0, MASKED_EQ, CLONE_THREAD, CLONE_THREAD))
    # A filter cannot read clone3's flags. On this error the C library falls back to clone.
    rule("clone3", action=seccomp.ERRNO(errno.ENOSYS))
    rule("kill", Arg(0, EQ, os.getpid()))
    rule("tgkill", Arg(0, EQ, os.getpid()))
    rule("prlimit64", Arg(0, EQ, 0), Arg(2, EQ, 0))
    rule("prctl", Arg(0, EQ, PR_SET_NAME))
    # asyncio needs a connected pair, which leads nowhere else.
    rule("socketpair", Arg(0, EQ, AF_UNIX), Arg(1, MASKED_EQ, SOCK_TYPE_MASK, SOCK_STREAM))
    for command in HARMLESS_FCNTLS + FILE_LOCKS:
        rule("fcntl", Arg(1, EQ, command))
    for request in HARMLESS_IOCTLS:
        rule("ioctl", Arg(1, EQ, request))
    calls.load()
