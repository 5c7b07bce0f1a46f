"""The one kernel, which rayal runs through numba and every package carries as a library. It allocates nothing.

Its functions are plain Python, which numba compiles as part of each `entry` that calls them. It works in a room
of `runtime/room.py`. The rules, the parts and the folding of terms are in `runtime` too, because a wheel must also
run them where it has no library. Start reading at `steps.py`.

numba lets a signed index count from the end, which is slow, except in a bundle's own arrays. So a loop over a slice
often counts in `np.uint64`.
"""
