dynode_sources()
dynode_requires(lapacke liblbfgs)
