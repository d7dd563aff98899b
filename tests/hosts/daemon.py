"""Ends while a daemon thread is held up in the midst of the shim's walk over its frames."""

import ctypes
import sys
import threading

library = ctypes.CDLL(sys.argv[1])


def launch_for_ever():
    while True:
        library.cudaDeviceSynchronize()


threading.Thread(target=launch_for_ever, daemon=True).start()
library.wait_until_held_up()
