def run_kernel(x, places, R, C, K):
    places.copy_(x.topk(K).indices)


def check(got, expected):
    x, places = got["x"], got["places"]
    assert (places.sort().values.diff() > 0).all(), "a row names one place twice"
    assert x.gather(1, places).equal(x.gather(1, expected["places"])), "these are not the largest"
