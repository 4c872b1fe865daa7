"""The names that `import crawler` offers."""
