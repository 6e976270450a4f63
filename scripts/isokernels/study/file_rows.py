"""What the generate rule stores for a data file: its rows, and the splitter that divides them."""

from isokernels.io.data_file import DataFile
from isokernels.parameters import parameters
from isokernels.study.costs import MB, Cost
from isokernels.study.stored_inputs import NamedArrays, StoredInput


@parameters
class FileRows(StoredInput):
    """A data file, with the checksum that its arrays had when the run was planned."""

    file: DataFile
    task: str
    sha256: str
    value_count: int

    def generate_arrays(self) -> NamedArrays:
        from isokernels.study.datasets import load_dataset

        metadata, arrays = load_dataset(self.file, self.task)
        if metadata.sha256 != self.sha256:
            raise ValueError(f"{self.file.path} has changed since the run started. Run again")
        yield from arrays.items()

    def get_name_parts(self) -> list[str]:
        return ["file"]

    def estimate_generation_cost(self) -> Cost:
        return Cost(1.5 + 1e-7 * self.value_count, 200 * MB + 50 * self.value_count)
