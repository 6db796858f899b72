"""Which system calls a program may make. Whatever is not named here fails with EPERM."""

import errno
import termios

from . import linux
from .seccomp import ALLOW, Argument, Rule, fail

_FILES = """
    read write readv writev pread64 pwrite64 preadv pwritev preadv2 pwritev2 lseek sendfile
    copy_file_range open openat creat close close_range dup dup2 dup3 pipe pipe2 fcntl flock fsync
    fdatasync ftruncate truncate fallocate fadvise64 stat fstat lstat newfstatat statx statfs
    fstatfs access faccessat faccessat2 getdents getdents64 getcwd chdir fchdir readlink readlinkat
    mkdir mkdirat rmdir rename renameat renameat2 link linkat symlink symlinkat unlink unlinkat
    umask
"""
_METADATA = "chmod fchmod fchmodat utime utimes utimensat futimesat"
_MEMORY = "brk mmap munmap mremap mprotect madvise msync membarrier"
_WAITING = """
    poll ppoll select pselect6 epoll_create epoll_create1 epoll_ctl epoll_wait epoll_pwait eventfd2
    futex nanosleep clock_nanosleep pause sched_yield wait4 waitid restart_syscall
"""
_SOCKET_PAIRS = "sendto recvfrom shutdown getsockname getpeername getsockopt"  # for asyncio
_SIGNALS = """
    rt_sigaction rt_sigprocmask rt_sigreturn rt_sigpending rt_sigsuspend rt_sigtimedwait
    sigaltstack alarm getitimer setitimer kill tgkill
"""
_ITSELF = """
    getpid getppid gettid getpgrp getuid geteuid getgid getegid getresuid getresgid getgroups
    getrlimit setrlimit getrusage times uname sysinfo getcpu sched_getaffinity getrandom time
    gettimeofday clock_gettime clock_getres set_tid_address set_robust_list rseq arch_prctl
    clone vfork execve exit exit_group
"""
# The fork server needs these to confine each run, whose own filter then takes them away.
_CONFINING = """
    mount setns unshare open_tree move_mount fsopen fsconfig fsmount capset setresuid setpgid prctl
    recvmsg landlock_create_ruleset landlock_add_rule landlock_restrict_self chroot umount2
"""

_F_SETOWN, _F_SETOWN_EX, _F_SETLEASE, _F_NOTIFY, _F_SETPIPE_SZ = 8, 15, 1024, 1026, 1031
_SHARED_ANONYMOUS = 0x21
_ACCESS_AND_TRUNCATE, _TRUNCATE = 0o1003, 0o1000
_AF_UNIX, _SOCK_STREAM = 1, 1
_DENY = fail(errno.EPERM)


def for_server(*, namespaces: bool) -> list[Rule]:
    """The allow-list, which is loaded once and inherited by every run."""
    plain = _FILES + _MEMORY + _WAITING + _SOCKET_PAIRS + _SIGNALS + _ITSELF + _CONFINING
    requests = (termios.TCGETS, termios.TIOCGWINSZ, termios.FIONREAD, termios.FIONBIO)
    commands = (_F_SETOWN, _F_SETOWN_EX, _F_SETLEASE, _F_NOTIFY, _F_SETPIPE_SZ)
    rules = [
        # Shared anonymous memory outlives its mapping, and so would escape the memory limit.
        Rule("mmap", _DENY, Argument(3, _SHARED_ANONYMOUS, mask=_SHARED_ANONYMOUS)),
        *(Rule("fcntl", _DENY, Argument(1, command)) for command in commands),
        *(
            Rule("ioctl", ALLOW, Argument(1, request))
            for request in (*requests, termios.FIOCLEX, termios.FIONCLEX)
        ),
        Rule("ioctl", fail(errno.ENOTTY)),
        Rule("prlimit64", ALLOW, Argument(0, 0)),
        # A datagram pair could still send to a named socket.
        Rule("socketpair", ALLOW, Argument(0, _AF_UNIX), Argument(1, _SOCK_STREAM, mask=0xF)),
        # A filter can't read their arguments. The C library falls back to the older calls.
        Rule("clone3 openat2", fail(errno.ENOSYS)),
    ]
    if not namespaces:
        # Opening to read can truncate, which Landlock checks only from Linux 6.2.
        rules += [
            Rule("open", _DENY, Argument(1, _TRUNCATE, mask=_ACCESS_AND_TRUNCATE)),
            Rule("open", _DENY, Argument(1, _ACCESS_AND_TRUNCATE, mask=_ACCESS_AND_TRUNCATE)),
            Rule("openat", _DENY, Argument(2, _TRUNCATE, mask=_ACCESS_AND_TRUNCATE)),
            Rule("openat", _DENY, Argument(2, _ACCESS_AND_TRUNCATE, mask=_ACCESS_AND_TRUNCATE)),
            Rule("truncate", _DENY),
        ]
    return [*rules, Rule(f"{plain} {_METADATA}", ALLOW)]


def for_run(*, namespaces: bool, processes: bool, session: bool, signals: bool) -> list[Rule]:
    """What a run loses on top of that. It is kept short, since every run pays to load it."""
    rules = [
        Rule(_CONFINING, _DENY),
        Rule("clone", _DENY, Argument(0, 0, mask=linux.ALL_NAMESPACES, equal=False)),
    ]
    if not processes:
        rules.append(Rule("vfork execve", _DENY))
    if not (processes or session):  # a session forks its backups
        rules.append(Rule("clone", _DENY, Argument(0, 0, mask=linux.CLONE_THREAD)))
    if not namespaces:
        # Landlock doesn't cover these. They do nothing, so that copying a file still works.
        rules.append(Rule(_METADATA, fail(0)))
    if not signals:
        rules.append(Rule("kill tgkill", _DENY))
    return rules
