"""A stand-in for macOS's `sandbox-exec`: it grants the same folders, with Landlock and seccomp.

It shows that the backend works when a launcher confines it, but not that the profile is right.
"""

import errno
import re
import runpy
import sys

from workings.guest.confinement import landlock, linux, policy, view
from workings.guest.confinement.base import NO_CAPABILITIES
from workings.guest.confinement.seccomp import ALLOW, Filter, fail

_, flag, profile, *flags, python, _, script, config = sys.argv
named = dict(each.removeprefix("-D").split("=", 1) for each in flags)
assert flag == "-p" and set(re.findall(r'\(param "(\w+)"\)', profile)) == set(named)

rules = landlock.Ruleset(landlock.version())
for path in ("/usr/lib", "/usr/share/zoneinfo", "/dev/urandom"):
    rules.allow(path, landlock.READ)
for name, path in named.items():
    rules.allow(path, landlock.WRITE if name == "FOLDER" else landlock.READ)
rules.allow(view.SINK, landlock.WRITE)
linux.call("capset", *NO_CAPABILITIES)
linux.call("prctl", linux.SET_NO_NEW_PRIVILEGES, 1)
rules.enforce()
Filter(policy.for_server(namespaces=False), otherwise=fail(errno.EPERM)).load()
alone = policy.for_run(namespaces=False, processes=False, session=False, signals=False)
Filter(alone, otherwise=ALLOW).load()

sys.argv[:] = script, config
runpy.run_path(script, run_name="__main__")
