"""The built-in plugins. They use only the names that any third party can use."""
