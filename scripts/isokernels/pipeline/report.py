"""The values that the templates in workflow/report/ render. Users' text is never markup."""

from base64 import encodebytes
from pathlib import Path

from isokernels.errors import ConfigError
from isokernels.pipeline.exponent_table import MISSING, ExponentTable
from isokernels.pipeline.steps import StepPlanner
from isokernels.terminal import escape_control_characters

_MAX_TEXT_LENGTH = 1500  # docutils rejects lines of 10,000 characters, and an escape takes up to 6
_MAX_LISTED_BETAS = 4  # per experiment; more are shown as a range

# Snakemake expands wildcards in a category, and inserts it unescaped into markup and a script.
_CATEGORY_TRANSLATION = str.maketrans("<>{}`\\|*", "\u2039\u203a()'/\u00a6\u2217")


class Report:
    """The context of the report templates. Raises `ConfigError` if any result is stale."""

    def __init__(self, planner: StepPlanner) -> None:
        if stale_steps := planner.list_stale_steps():
            raise ConfigError(
                f"{stale_steps[0].stage} {stale_steps[0].name} is not up to date with the config "
                "and the code: run the same command without --report first"
            )
        self.planner, self.options = planner, planner.config.options
        self.preset = planner.config.preset_name
        self.exponents = ExponentTable(planner.config, planner.list_requested_names("fit"))

    def get_section(self, name: str | None) -> str:
        """Return the category of the experiment `name`, or of the whole run if it is None."""
        if not name:
            return "Summary"
        return escape_control_characters(self.options[name].section).translate(
            _CATEGORY_TRANSLATION
        )

    def get_caption(self, name: str) -> str:
        """Return the sanitized caption of the experiment `name`."""
        return self.sanitize_text(self.options[name].caption)

    def get_claim(self, name: str) -> str:
        """Return the sanitized claim of the experiment `name`, or else its caption."""
        return self.sanitize_text(self.options[name].claim or self.options[name].caption)

    def has_figure(self, name: str) -> bool:
        """Return whether this run includes the figure of the experiment `name`."""
        return name in self.planner.list_requested_names("plot")

    def encode_main_figure(self) -> str:
        """Return the summary figure, or else the first figure, as a multi-line data URI."""
        names = self.planner.list_requested_names("summarize")
        names += filter(self.has_figure, self.options)
        if not names:
            return ""
        image = Path(f"figures/{names[0]}.png").read_bytes()
        return f"data:image/png;base64,{encodebytes(image).decode()}"

    def format_betas(self, name: str) -> list[str]:
        """Return a few lines with the values of beta in the experiment `name`."""
        rows = self.exponents.list_beta_rows(name)
        fitted = sorted((row for row in rows if row.format_beta() != MISSING), key=lambda r: r.beta)
        if len(rows) > _MAX_LISTED_BETAS and fitted:
            lowest, highest = fitted[0].format_beta(), fitted[-1].format_beta()
            return [f"{len(rows)} cases,", f"from {lowest}", f"to {highest}"]
        pairs = [(row.format_beta(), row.format_predicted_beta()) for row in rows]
        return [beta if law == MISSING else f"{beta} (law {law})" for beta, law in pairs]

    @staticmethod
    def sanitize_text(text: str) -> str:
        """Return `text` on one line, without control characters and of limited length."""
        line = escape_control_characters(text)
        return line if len(line) <= _MAX_TEXT_LENGTH else f"{line[:_MAX_TEXT_LENGTH]}..."
