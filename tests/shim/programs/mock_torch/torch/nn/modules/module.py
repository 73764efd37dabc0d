"""As much of PyTorch's Module as the shim looks at, for interpreters that have no PyTorch."""


class Module:
    def __init__(self, **children):
        self._modules = children
        vars(self).update(children)

    def _call_impl(self, *arguments):
        return self.forward(*arguments)

    def __call__(self, *arguments):
        return self._call_impl(*arguments)
