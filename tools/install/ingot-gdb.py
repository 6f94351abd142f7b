"""Makes gdb print an ingot::Array as its type, shape and values. Load it with `source`."""

import gdb


class ArrayPrinter:
    """It asks the library, which never evaluates for this. So it needs a live process."""

    def __init__(self, value: gdb.Value) -> None:
        self._value = value

    def to_string(self) -> str:
        try:
            word = int(self._value["word_"]["_M_i"])
            call = f"((const char* (*)(unsigned long)) ingot_describe_for_debugger)({word}UL)"
            return str(gdb.parse_and_eval(call).string())
        except gdb.error as error:
            return f"<an array that cannot be read: {error}>"


def printer_for(value: gdb.Value) -> ArrayPrinter | None:
    is_array = value.type.strip_typedefs().unqualified().tag == "ingot::Array"
    return ArrayPrinter(value) if is_array else None


gdb.pretty_printers.append(printer_for)
