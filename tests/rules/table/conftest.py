from tests.kernels import either_way, kernels  # noqa: F401
