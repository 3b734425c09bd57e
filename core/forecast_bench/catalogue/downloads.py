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
    if named := os.environ.get(FOLDER_VARIABLE):
        return Path(named).expanduser()
    return platformdirs.user_cache_path("forecast-bench") / "data"


def is_downloaded(record: DatasetRecord) -> bool:
    """Whether all its files are in the data folder; true of a dataset that needs none."""
    return all((data_folder() / download.file).is_file() for download in record.downloads)


def downloaded_path(download: Download, dataset: str) -> Path:
    if not is_in_place(download):
        raise InputError(
            f"The dataset '{dataset}' is not downloaded; run: forecast-bench download {dataset}"
        )
    return data_folder() / download.file


def is_in_place(download: Download) -> bool:
    """Another file of the same name is neither used nor replaced: it may be the user's own."""
    path = data_folder() / download.file
    try:
        with path.open("rb") as file:
            digest = hashlib.file_digest(file, "sha256").hexdigest()
    except FileNotFoundError:
        return False
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}; see {FOLDER_VARIABLE}.") from None
    if digest != download.sha256.lower():
        raise InputError(
            f"{path} does not have the SHA-256 that the catalogue gives; move it away, then run "
            "forecast-bench download again."
        )
    return True


def fetch(download: Download) -> None:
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
    except OSError as error:  # requests' errors too
        raise InputError(
            f"Cannot download {download.url} ({_cause(error)}); try again, or put the file at "
            f"{folder / download.file} yourself."
        ) from None
    except ValueError:
        raise InputError(
            f"{download.url} did not send a file with the SHA-256 that the catalogue gives, so "
            "nothing was kept; check the address and the hash."
        ) from None


def _cause(error: OSError) -> str:
    if (response := getattr(error, "response", None)) is not None:
        return f"the server answered {response.status_code}"
    return error.strerror or type(error).__name__
