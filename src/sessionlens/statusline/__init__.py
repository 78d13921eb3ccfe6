"""The live gauge in an agent's status line.

It runs on every refresh of the client's screen, so it stands apart from `sources`, whose readers take longer to import
than the whole line may take. For the same reason it uses the standard library's `json`.
"""
