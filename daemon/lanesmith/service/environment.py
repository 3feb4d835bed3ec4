"""How the libraries are set up in a process that makes charts. They read this as they load."""

FOR_THE_MODELS = {
    # A second thread gains a tenth on an idle machine, and beside the game triples a job's time.
    "OMP_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    # oneDNN and torch would each keep a thousand bfloat16 kernels, and every song has new shapes.
    "ONEDNN_PRIMITIVE_CACHE_CAPACITY": "64",
    "LRU_CACHE_CAPACITY": "64",
    # For glibc: a heap for each of a job's two threads, which would queue for a single one. What
    # they free is kept until the worker tidies up, rather than fetched again page by page.
    "MALLOC_ARENA_MAX": "2",
    "MALLOC_MMAP_THRESHOLD_": str(2**25),
    "MALLOC_TRIM_THRESHOLD_": str(2**27),
}
