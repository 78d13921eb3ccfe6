"""The charts, each written once for both the page and the notebook.

A figure is a function that returns a `style.Figure`. A report names it in a `Chart` block as `module.function`.
"""
