"""The built-in backends, each registered by an entry point as a third party's would be."""
