"""HTML from the templates, with every value escaped."""

from jinja2 import Environment, PackageLoader, StrictUndefined

from forecast_bench.errors import printable


def render(template: str, **values: object) -> str:
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        finalize=lambda value: printable(value) if type(value) is str else value,  # not `Markup`
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "default": vars}
    return environment.get_template(template).render(values)
