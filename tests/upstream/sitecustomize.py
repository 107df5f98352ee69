"""Python imports this at start-up, so it prepares pytest, its workers and any child that a test starts."""

import os
import traceback

try:
    if os.environ.get("UPSTREAM_TARGET") == "virtual":
        from offloadlab import frontends
        from offloadlab.vgpu.device import Device

        frontends.install(Device())
    elif os.environ.get("UPSTREAM_TARGET") == "gpu":
        import managed_guard

        managed_guard.install()
except BaseException:
    # Python would print the error and carry on unguarded.
    traceback.print_exc()
    os._exit(3)
