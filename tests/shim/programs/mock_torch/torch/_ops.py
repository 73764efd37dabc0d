class OpOverload:
    def __init__(self, name):
        self.__name__ = name

    def __call__(self):
        return None
