"""Where downloaded files are kept, and the one function that fetches them."""

import hashlib
import os
from pathlib import Path

import platformdirs

from forecast_bench.errors import InputError
from forecast_bench.records import DatasetRecord, Download

FOLDER_VARIABLE = "FORECAST_BENCH_DATA"
SILENCE_SECONDS = 30  # how long a server may send nothing


def data_folder() -> Path:
    named = os.environ.get(FOLDER_VARIABLE)
    return (
        Path(named).expanduser()
        if named
        else platformdirs.user_cache_path("forecast-bench") / "data"
    )


def is_downloaded(record: DatasetRecord) -> bool:
    """Whether all its files are in the data folder; true of a dataset that needs none."""
    return all((data_folder() / download.file).is_file() for download in record.downloads)


def downloaded_path(download: Download, dataset: str) -> Path:
    """Where a file lies, once it is known to be the one that the catalogue names."""
    path = data_folder() / download.file
    mend = f"run: forecast-bench download {dataset}"
    if not path.is_file():
        raise InputError(f"The dataset '{dataset}' is not downloaded; {mend}")
    if not is_intact(download):
        raise InputError(f"{path} does not have the SHA-256 that '{dataset}' declares; {mend}")
    return path


def is_intact(download: Download) -> bool:

    path = data_folder() / download.file
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest() == download.sha256.lower()


def fetch(download: Download) -> Path:
    """Download a file. It takes its place only when it is complete and its hash is right."""
    import pooch

    pooch.get_logger().setLevel("WARNING")
    folder = data_folder()
    try:
        pooch.retrieve(
            download.url,
            f"sha256:{download.sha256}",
            fname=download.file,
            path=folder,
            downloader=pooch.HTTPDownloader(timeout=SILENCE_SECONDS),
        )
    except ValueError:
        raise InputError(
            f"{download.url} did not send the file with the declared SHA-256, so nothing was "
            "kept; check the address and the hash."
        ) from None
    except OSError as error:  # requests' errors too
        raise InputError(
            f"Cannot download {download.url} ({_cause(error)}); try again, or put the file at "
            f"{folder / download.file} yourself."
        ) from None
    return folder / download.file


def _cause(error: OSError) -> str:
    if (response := getattr(error, "response", None)) is not None:
        return f"the server answered {response.status_code}"
    return error.strerror or type(error).__name__
