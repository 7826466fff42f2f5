def run_kernel(A, B, N):
    A += B
