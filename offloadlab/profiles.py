"""The limits of the GPU that the virtual one stands for."""

from dataclasses import dataclass

from offloadlab.units import round_up

WARP_SIZE = 32


@dataclass(frozen=True)
class Profile:
    name: str
    compute_capability: tuple[int, int]
    multiprocessors: int
    warps_per_multiprocessor: int
    blocks_per_multiprocessor: int
    shared_per_multiprocessor: int
    large_shared_per_block: int
    memory_bytes_per_second: float
    float32_per_second: float
    float64_per_second: float
    cache_bytes: int
    kilohertz: int
    memory_kilohertz: int
    memory_bus_bits: int
    shared_per_block: int = 48 * 1024
    reserved_shared_per_block: int = 1024
    registers_per_multiprocessor: int = 65536
    threads_per_block: int = 1024
    max_block: tuple[int, int, int] = (1024, 1024, 64)
    max_grid: tuple[int, int, int] = (2**31 - 1, 65535, 65535)

    @property
    def architecture(self) -> str:
        return "{}{}".format(*self.compute_capability)

    def attributes(self) -> dict[str, int]:
        """As the CUDA runtime names them."""
        return {
            "WarpSize": WARP_SIZE,
            "MultiProcessorCount": self.multiprocessors,
            "MaxThreadsPerBlock": self.threads_per_block,
            "MaxThreadsPerMultiProcessor": self.warps_per_multiprocessor * WARP_SIZE,
            "MaxBlocksPerMultiprocessor": self.blocks_per_multiprocessor,
            "MaxSharedMemoryPerBlock": self.shared_per_block,
            "MaxSharedMemoryPerBlockOptin": self.large_shared_per_block,
            "MaxSharedMemoryPerMultiprocessor": self.shared_per_multiprocessor,
            "MaxRegistersPerBlock": self.registers_per_multiprocessor,
            "MaxRegistersPerMultiprocessor": self.registers_per_multiprocessor,
            "TotalConstantMemory": 64 << 10,
            "L2CacheSize": self.cache_bytes,
            "ClockRate": self.kilohertz,
            "MemoryClockRate": self.memory_kilohertz,
            "GlobalMemoryBusWidth": self.memory_bus_bits,
            "SingleToDoublePrecisionPerfRatio": round(self.float32_per_second / self.float64_per_second),
            "AsyncEngineCount": 2,
            **dict.fromkeys(("ConcurrentKernels", "ConcurrentManagedAccess", "GpuOverlap"), 1),
            **dict.fromkeys(("TccDriver", "Integrated", "ComputeMode", "EccEnabled"), 0),
            "ComputeCapabilityMajor": self.compute_capability[0],
            "ComputeCapabilityMinor": self.compute_capability[1],
            **{f"MaxBlockDim{axis}": size for axis, size in zip("XYZ", self.max_block, strict=True)},
            **{f"MaxGridDim{axis}": size for axis, size in zip("XYZ", self.max_grid, strict=True)},
            **dict.fromkeys(
                ("CanMapHostMemory", "CooperativeLaunch", "ManagedMemory", "UnifiedAddressing"), 1
            ),
            **dict.fromkeys(("PciDomainId", "PciBusId", "PciDeviceId", "KernelExecTimeout"), 0),
        }

    def warps_for_registers(self, registers: int) -> int:
        """Each of four schedulers has a quarter of the registers, given to warps 256 at a time."""
        return self.registers_per_multiprocessor // 4 // round_up(max(registers, 1) * WARP_SIZE, 256) * 4

    def resident_blocks(self, threads: int, registers: int, shared_bytes: int, barriers: int = 0) -> int:
        """How many such blocks one multiprocessor holds. It has two barriers for each that it can."""
        warps = min(self.warps_per_multiprocessor, self.warps_for_registers(registers))
        shared = round_up(shared_bytes + self.reserved_shared_per_block, 128)
        by_warps = warps // -(-threads // WARP_SIZE)
        by_barriers = 2 * self.blocks_per_multiprocessor // max(barriers, 2)
        return min(by_warps, self.shared_per_multiprocessor // shared, by_barriers)

    def occupancy(self, threads: int, registers: int, shared_bytes: int, barriers: int = 0) -> float:
        warps = self.resident_blocks(threads, registers, shared_bytes, barriers) * -(-threads // WARP_SIZE)
        return warps / self.warps_per_multiprocessor


H100 = Profile(
    name="Virtual NVIDIA H100",
    compute_capability=(9, 0),
    multiprocessors=132,
    warps_per_multiprocessor=64,
    blocks_per_multiprocessor=32,
    shared_per_multiprocessor=228 * 1024,
    large_shared_per_block=227 * 1024,
    memory_bytes_per_second=2.95e12,
    float32_per_second=66.9e12,
    float64_per_second=33.5e12,
    cache_bytes=50 << 20,
    kilohertz=1_980_000,
    memory_kilohertz=2_619_000,
    memory_bus_bits=5120,
)
