#!/usr/bin/env python3
"""Compiles a variant for GPUs that are not here, and reports its registers, spills and occupancy.

Run .ci/install-compilers first. The variant is a file of OpenCL, or the arguments of `hone gen`:

  registers.py -t dg2,gfx1100 xgemm --precision half --set FORM=tiled
  registers.py -t gfx90a --assembly product.cl

Nothing runs, so this says nothing of speed. Mesa's compilers stand in for those of Qualcomm, Apple and Arm.
"""
import argparse
import os
import re
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

COMPILERS = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "hone-ci/compilers"
ROOT = COMPILERS / "amd64"
LIBRARIES, ARM_LIBRARIES = ROOT / "usr/lib/x86_64-linux-gnu", COMPILERS / "arm64/usr/lib/aarch64-linux-gnu"
RESOURCES = ROOT / "usr/lib/llvm-22/lib/clang/22"

# These programs need a newer C library than the system's, so its own loader starts them.
LOADER = [LIBRARIES / "ld-linux-x86-64.so.2", "--library-path", LIBRARIES]
ARM_LOADER = [COMPILERS / "qemu/usr/bin/qemu-aarch64", "-cpu", "cortex-a72", ARM_LIBRARIES / "ld-linux-aarch64.so.1",
              "--library-path", ARM_LIBRARIES]
CLANG = [*LOADER, ROOT / "usr/lib/llvm-22/bin/clang", "-resource-dir", RESOURCES, "-x", "cl", "-O3", "-S", "-o", "-"]
MALI_IDS = {"g52": "7212", "g57": "9091", "g610": "a867"}


@dataclass
class Job:
    """One kernel, which is alone in the file k.cl of a scratch folder."""
    target: str
    kernel: str
    options: list[str]
    folder: Path
    wants_assembly: bool

    @property
    def file(self) -> Path:
        return self.folder / "k.cl"


@dataclass
class Report:
    registers: str
    spilled: str
    occupancy: str
    assembly: str


class Failure(Exception):
    pass


def run(*command: str | Path, source: str = "", **environment: str) -> str:
    done = subprocess.run(command, input=source, env=os.environ | environment, cwd=COMPILERS, text=True, check=False,
                          stdout=subprocess.PIPE, stderr=subprocess.STDOUT, errors="replace")
    if done.returncode != 0:
        raise Failure(done.stdout[-3000:])
    return done.stdout


def last(pattern: str, text: str, missing: int | None = None) -> int:
    """The number in the last match. Mesa compiles kernels of its own before ours."""
    found = re.findall(pattern, text)
    if not found and missing is None:
        raise Failure(f"the compiler's output has no match for {pattern}")
    return int(found[-1] if found else missing)


def intel(job: Job) -> Report:
    ocloc = [*LOADER, next((ROOT / "usr/bin").glob("ocloc*"))]
    run(*ocloc, "compile", "-file", job.file, "-device", job.target, "-options", " ".join(job.options),
        "-out_dir", job.folder, "-output_no_suffix")
    binary = job.folder / "k.bin"
    text, assembly = binary.read_text(errors="replace"), ""
    if job.wants_assembly:
        run(*ocloc, "disasm", "-file", binary, "-device", job.target, "-dump", job.folder / "dump")
        assembly = (job.folder / f"dump/.text.{job.kernel}.asm").read_text()
    text = next(part for part in re.split(r"\n  - name: +", text) if part.startswith(job.kernel + "\n"))
    spilled = last(r"spill_size: +(\d+)", text, 0) + last(r"private_size: +(\d+)", text, 0)
    threads, lanes = last(r"eu_thread_count: +(\d+)", text), last(r"simd_size: +(\d+)", text)
    return Report(str(last(r"grf_count: +(\d+)", text)), f"{spilled} B", f"{threads} threads of {lanes}", assembly)


def amd(job: Job) -> Report:
    bitcode = next(ROOT.glob("usr/lib/llvm-*/lib/clang/*/amdgcn/bitcode"))
    text = run(*CLANG, "-w", "-target", "amdgcn-amd-amdhsa", f"-mcpu={job.target}", f"--rocm-device-lib-path={bitcode}",
               *job.options, job.file)
    facts = text[text.index("; Kernel info:"):].split("COMPUTE_PGM")[0]
    registers = last(r"; (?:Total)?NumVgprs: (\d+)", facts)
    spilled, waves = last(r"ScratchSize: (\d+)", facts), last(r"Occupancy: (\d+)", facts)
    return Report(str(registers), f"{spilled} B", f"{waves} waves", text)


def as_the_driver_has_it(ptx: str, job: Job) -> str:
    """With the group's size, which bounds the registers, and for sm_90a with the instructions that edits bring in."""
    ptx = re.sub(r"(?ms)^\.visible \.func __clang_ocl_kern_imp_[^)]*\)\s*(;|{.*?^})", "", ptx)  # a copy of the kernel
    if group := re.search(r"reqd_work_group_size\((.*?)\)", job.file.read_text()):
        ptx = re.sub(r"\.entry [^)]*\)", rf"\g<0>\n.reqntid {group[1]}", ptx)
    return ptx.replace("//sm_90a ", "") if job.target == "sm_90a" else ptx


def nvidia(job: Job) -> Report:
    """Clang's PTX stands in for the driver's. It needs the CUDA toolkit's ptxas, and nvdisasm to show more than PTX."""
    ptx, cubin = job.folder / "k.ptx", job.folder / "k.cubin"
    inlining = ["-mllvm", "-force-remove-attribute=noinline", "-mllvm", "-inline-threshold=1000000"]
    built = run(*CLANG, "-w", "-target", "nvptx64--nvidiacl", f"-march={job.target}", *inlining, "-Xclang",
                "-target-feature", "-Xclang", "+ptx88", "-Xclang", "-mlink-builtin-bitcode", "-Xclang",
                ROOT / "usr/lib/clc/nvptx64--nvidiacl.bc", *job.options, job.file)
    ptx.write_text(as_the_driver_has_it(built, job))
    text = run("ptxas", f"-arch={job.target}", "-v", ptx, "-o", cubin)
    if "Potential Performance Loss" in text:  # wgmma made serial, or setmaxnreg ignored
        raise Failure(text)
    registers, spilled = last(r"Used (\d+) registers", text), last(r"(\d+) bytes stack frame", text)
    warps = min(4 * (512 // (-(-registers // 8) * 8)), 64)
    assembly = run("nvdisasm", "-c", cubin) if job.wants_assembly and shutil.which("nvdisasm") else ptx.read_text()
    return Report(str(registers), f"{spilled} B", f"{warps} warps", assembly)


def mesa(job: Job, driver: str, **environment: str) -> str:
    """What Mesa prints as it builds the kernel for a GPU that its drm-shim poses."""
    emulated = driver == "panfrost"
    compiler, loader, libraries = ("aarch64-linux-gnu-gcc", ARM_LOADER, ARM_LIBRARIES) if emulated \
        else ("cc", LOADER, LIBRARIES)
    host = job.folder / "build-kernel"
    run(compiler, "-idirafter", "/usr/include", Path(__file__).resolve().with_name("build-kernel.c"), "-o", host,
        libraries / "libOpenCL.so.1", "-Wl,--allow-shlib-undefined")
    # The cache spares Mesa from translating libclc again, but must not know the kernel.
    source = job.file.read_text().replace(f"void {job.kernel}(", f"void {job.folder.name}(")
    return run(*loader, "--preload", libraries / f"lib{driver}_noop_drm_shim.so", host, job.folder.name,
               " ".join([f"-I{RESOURCES}/include", *job.options]), source=source, RUSTICL_ENABLE=driver,
               OCL_ICD_VENDORS=str(ROOT / "etc/OpenCL/vendors"), MESA_SHADER_CACHE_DIR=str(COMPILERS / "mesa-cache"),
               **environment)


def adreno(job: Job) -> Report:
    text = mesa(job, "freedreno", FD_GPU_ID=job.target.removeprefix("adreno"), IR3_SHADER_DEBUG="cs")
    text = text[text.rindex("Native code"):]
    stores, waves = len(re.findall(r"\bstp\.", text)), last(r"(\d+) max_waves", text)
    return Report(str(4 * last(r"(\d+) full,", text)), f"{stores} stores", f"{waves} waves", text)


def apple(job: Job) -> Report:
    text = mesa(job, "asahi", AGX_MESA_DEBUG="shaderdb,shaders" if job.wants_assembly else "shaderdb")
    halves, spilled, threads = (last(rf"(\d+) {what},", text) for what in ("gprs", "scratch", "threads"))
    return Report(str((halves + 1) // 2), f"{spilled} B", f"{threads} threads", text)


def mali(job: Job) -> Report:
    text = mesa(job, "panfrost", PAN_GPU_ID=MALI_IDS[job.target.removeprefix("mali-")],
                BIFROST_MESA_DEBUG="shaderdb,shaders" if job.wants_assembly else "shaderdb")
    stores, threads = last(r"(\d+):\d+ spills", text), last(r"(\d+) threads", text)
    return Report(str(last(r"(\d+) registers used", text)), f"{stores} stores", "full" if threads > 1 else "half", text)


def compile_job(job: Job) -> Report:
    for prefix, compiler in (("gfx", amd), ("sm_", nvidia), ("adreno", adreno), ("m1", apple), ("mali-", mali)):
        if job.target.startswith(prefix):
            return compiler(job)
    return intel(job)


def without_other_kernels(source: str, kernel: str) -> str:
    """A kernel starts with its attributes, and ends with a brace in the first column."""
    other = rf"(?m)^(?:__attribute__.*\n)*(?:__)?kernel void (?!{kernel}\()(?s:.*?)^}}"
    return re.sub(other, lambda found: "\n" * found.group().count("\n"), source)


def measure(source: str, kernel: str, target: str, options: list[str], wants_assembly: bool = False) -> Report:
    with tempfile.TemporaryDirectory() as folder:
        job = Job(target, kernel, options, Path(folder), wants_assembly)
        job.file.write_text(without_other_kernels(source, kernel))
        return compile_job(job)


def source_of(variant: list[str]) -> str:
    if variant[0].endswith(".cl"):
        return Path(variant[0]).read_text()
    hone = "./hone" if Path("hone").is_file() else "hone"
    return subprocess.run([hone, "gen", *variant], stdout=subprocess.PIPE, text=True, check=True).stdout


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("-t", "--targets", default="dg2,gfx1100,adreno740,m1", help="a list of ocloc's names (tgllp, "
                        "dg2, bmg, pvc), gfxNNN, sm_NN, adrenoNNN, m1, mali-g52, mali-g57 and mali-g610")
    parser.add_argument("-k", "--kernel", help="only this kernel of the variant")
    parser.add_argument("-D", dest="macros", action="append", default=[], help="define a macro")
    parser.add_argument("--assembly", action="store_true", help="also print the compiled code")
    parser.add_argument("variant", nargs=argparse.REMAINDER)
    given = parser.parse_args()
    if not given.variant or not (ROOT / "unpacked").exists():
        parser.error("name a variant" if not given.variant else "run .ci/install-compilers first")
    source = source_of(given.variant)
    options = " ".join(re.findall(r'(?m)^//.*\(options "(.*?)"\)', source)).split() + [f"-D{m}" for m in given.macros]
    kernels = re.findall(r"(?m)^(?:__)?kernel void (\w+)", source)
    if given.kernel not in [None, *kernels]:
        parser.error(f"the variant's kernels are {', '.join(kernels)}")
    for kernel in [given.kernel] if given.kernel else kernels:
        for target in given.targets.split(","):
            report = measure(source, kernel, target, options, given.assembly)
            print(report.assembly if given.assembly else "", end="")
            print(f"{kernel:<20} {target:<10} {report.registers:>4} registers, spills {report.spilled}, "
                  f"occupancy {report.occupancy}", flush=True)


if __name__ == "__main__":
    try:
        main()
    except (Failure, subprocess.CalledProcessError) as failure:
        sys.exit(str(failure))
