"""The programs that run a virtual machine: Firecracker and QEMU. Neither is given a network."""

import asyncio
import os
import re
import shutil
from dataclasses import dataclass
from pathlib import Path

from workings.core.errors import SandboxUnavailableError, UsageError
from workings.core.text import did_you_mean, printable

IMAGE_FILES = KERNEL, INITRD, ROOT = "vmlinux", "initrd", "root.squashfs"
LINK = "vsock_52"  # where Firecracker delivers a connection to port 52, which `agent.py` makes
_KERNEL_OPTIONS = "console=ttyS0 quiet reboot=t panic=-1 pci=off"
_QEMU = "qemu-system-x86_64"
_PROGRAMS = {"firecracker": "firecracker", "qemu": _QEMU, "qemu-emulated": _QEMU}
_GAPS = {
    "firecracker": "Firecracker runs with your rights, and without its jailer.",
    "qemu": "QEMU runs with your rights, under its own seccomp filter.",
    "qemu-emulated": "QEMU emulates the processor, which its makers don't count as a guard.",
}


@dataclass(frozen=True, kw_only=True)
class Monitor:
    """How to start machines of one image and size. A machine's sockets are in its own folder."""

    name: str
    image: Path
    cores: int
    memory_mb: int

    @property
    def gap(self) -> str:
        return _GAPS[self.name]

    def command(self, folder: Path) -> list[str]:
        """It prints the machine's console."""
        program = shutil.which(_PROGRAMS[self.name])
        if program is None:
            raise SandboxUnavailableError(
                f"{_PROGRAMS[self.name]} is not on the PATH. Install Firecracker, or on Debian or "
                "Ubuntu, run: apt install qemu-system-x86"
            )
        if self.name == "firecracker":
            return [program, "--api-sock", str(folder / "api")]
        accelerator, processor, options = "kvm", "host", _KERNEL_OPTIONS
        if self.name == "qemu-emulated":
            accelerator, processor, options = "tcg", "max", f"{options} {_clock_options()}"
        root, link = (str(path).replace(",", ",,") for path in (self.image / ROOT, folder / LINK))
        return [
            *(program, "-nodefaults", "-no-user-config", "-no-reboot", "-display", "none"),
            *("-machine", "microvm,rtc=on", "-accel", accelerator, "-cpu", processor),
            *("-sandbox", "on,obsolete=deny,elevateprivileges=deny,spawn=deny"),
            *("-smp", str(self.cores), "-m", str(self.memory_mb), "-serial", "stdio"),
            *("-kernel", str(self.image / KERNEL), "-initrd", str(self.image / INITRD)),
            *("-append", options, "-nic", "none"),
            *("-drive", f"id=root,file={root},format=raw,if=none,readonly=on"),
            *("-device", "virtio-blk-device,drive=root"),
            *("-chardev", f"socket,id=link,path={link}"),
            *("-device", "virtio-serial-device,max_ports=2"),
            *("-device", "virtserialport,chardev=link"),
        ]

    async def configure(self, folder: Path) -> None:
        """Firecracker starts empty, and is told through its API what to boot."""
        if self.name != "firecracker":
            return
        import httpx2

        kernel, initrd, root = (str(self.image / name) for name in IMAGE_FILES)
        source = {"kernel_image_path": kernel, "initrd_path": initrd, "boot_args": _KERNEL_OPTIONS}
        drive = {"path_on_host": root, "is_root_device": False, "is_read_only": True}
        steps = {
            "machine-config": {"vcpu_count": self.cores, "mem_size_mib": self.memory_mb},
            "boot-source": source,
            "drives/root": {"drive_id": "root", **drive},
            "vsock": {"guest_cid": 3, "uds_path": str(folder / "vsock")},
            "actions": {"action_type": "InstanceStart"},
        }
        transport = httpx2.AsyncHTTPTransport(uds=str(folder / "api"), retries=5, verify=False)
        while not (folder / "api").exists():
            await asyncio.sleep(0.005)
        async with httpx2.AsyncClient(transport=transport, trust_env=False, timeout=None) as api:
            for path, body in steps.items():
                try:
                    reply = await api.put(f"http://localhost/{path}", json=body)
                except httpx2.HTTPError as error:
                    raise SandboxUnavailableError(f"Firecracker hung up: {error}") from None
                if not reply.is_success:
                    said = printable(reply.text[:400])
                    raise SandboxUnavailableError(f"Firecracker refused its {path}: {said}")


def _clock_options() -> str:
    """An emulated kernel that measures its clock on a busy host fails to, and then hangs.

    Its cycle counter is the host's, which ticks at half of the host's BogoMIPS.
    """
    found = re.search(r"bogomips\s*: ([\d.]+)", Path("/proc/cpuinfo").read_text())
    kilohertz = round(500 * float(found[1])) if found else 2_500_000
    return f"tsc_early_khz={kilohertz} tsc=reliable no_timer_check"


def choose_monitor() -> str:
    """The one that `WORKINGS_MICROVM_MONITOR` names, or else the best that this machine allows."""
    if name := os.environ.get("WORKINGS_MICROVM_MONITOR"):
        if name not in _PROGRAMS:
            raise UsageError(
                f"Unknown WORKINGS_MICROVM_MONITOR '{name}'. {did_you_mean(name, _PROGRAMS)}"
            )
        return name
    if not os.access("/dev/kvm", os.R_OK | os.W_OK):
        return "qemu-emulated"
    return "firecracker" if shutil.which("firecracker") else "qemu"
