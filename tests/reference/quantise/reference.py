def run_kernel(x, q, scale, R, C):
    scale.copy_(x.float().abs().amax(dim=1) / 448)
    q.copy_((x.float() / scale[:, None]).clamp(-448, 448))
