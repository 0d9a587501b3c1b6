import pytest
from cli.conftest import reference  # noqa: F401
from posed.poses import with_option

from cli import jobs


@pytest.fixture(scope="module", params=["image", "sdm"])
def job(request, tmp_path_factory):
    """A cv command of either model, with short fits, since a posed device waits for every launch."""
    folder = tmp_path_factory.mktemp("data")
    if request.param == "image":
        return [*jobs.image_job(folder), "--max-evaluations", 20]
    return with_option(jobs.sdm_job(folder), "--epochs", 4)
