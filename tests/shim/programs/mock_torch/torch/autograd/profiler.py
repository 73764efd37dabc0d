from torch._ops import OpOverload

end = OpOverload("_record_function_exit._RecordFunction")


class record_function:
    def __init__(self, name):
        self.name = name

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        end()
