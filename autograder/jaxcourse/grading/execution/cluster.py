"""Send the run step to a Dask cluster. Jobs travel whole, so no file system is shared."""

from concurrent.futures import Future
from importlib.metadata import version

from nbformat import NotebookNode

from jaxcourse.errors import CourseError
from jaxcourse.grading.execution.runner import shared_runner
from jaxcourse.grading.intake.submission import Job
from jaxcourse.limits import Limits

CONNECT_SECONDS = 10
WORKER_SECONDS = 60


class Cluster:
    def __init__(self, address: str, limits: Limits, solution: Job | None) -> None:
        try:
            from distributed import Client
        except ImportError:
            raise CourseError("--scheduler needs Dask: install jaxcourse's `dask` extra.") from None
        try:
            self.client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise CourseError(f"No Dask scheduler answers at {address}: {error}") from None
        try:
            self._require_workers(address)
        except CourseError:
            self.client.close()
            raise
        self.executor = self.client.get_executor(pure=False)
        self.limits, self.solution = limits.as_dict(), solution
        self.width = sum(self.client.nthreads().values())

    def _require_workers(self, address: str) -> None:
        try:
            self.client.wait_for_workers(1, timeout=WORKER_SECONDS)
            versions = set(self.client.run(version, "jaxcourse").values())
        except TimeoutError:
            raise CourseError(f"The scheduler at {address} has no workers.") from None
        except ImportError:
            versions = set()
        if versions != {version("jaxcourse")}:
            raise CourseError(f"Every worker needs jaxcourse {version('jaxcourse')} installed.")

    def submit_all(self, jobs: dict[str, Job]) -> Future[dict[str, NotebookNode]]:
        return self.executor.submit(run_on_worker, jobs, self.solution, self.limits)

    def close(self) -> None:
        self.executor.shutdown(wait=False)
        self.client.close()


def run_on_worker(
    jobs: dict[str, Job], solution: Job | None, limits: dict[str, float]
) -> dict[str, NotebookNode]:
    runner = shared_runner(Limits(**limits))
    runner.warm_up(solution)
    return runner.run_all(jobs)
