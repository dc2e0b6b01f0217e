import pytest

import reference


@pytest.fixture(params=reference.MEMBERS)
def member_backend(request):
    """Each backend that promises a member."""
    return request.param


@pytest.fixture(params=reference.LEAST_SQUARES)
def exact_backend(request):
    """Each backend that promises the minimiser of (4)."""
    return request.param


@pytest.fixture(params=reference.NOISE_KINDS)
def kind(request):
    return request.param
