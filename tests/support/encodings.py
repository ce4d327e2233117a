"""Writes Protocol Buffers and FlatBuffers without a schema, from dicts whose keys are the fields' numbers."""

import flatbuffers
import numpy as np


def varint(number):
    number %= 1 << 64
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def protobuf(message):
    """A list repeats its field, and a dict is a message."""
    encoded = b""
    for number, values in message.items():
        for value in values if isinstance(values, list) else [values]:
            if isinstance(value, int):
                encoded += varint(number << 3) + varint(value)
            else:
                content = {dict: protobuf, str: str.encode, bytes: bytes}[type(value)](value)
                encoded += varint(number << 3 | 2) + varint(len(content)) + content
    return encoded


def entries(mapping):
    """A protobuf map."""
    return [{1: key, 2: value} for key, value in mapping.items()]


def flatbuffer(root, identifier=None):
    """A dict is a table, and a list holds tables or strings. Numbers are NumPy's, which gives them a size."""
    builder = flatbuffers.Builder()
    builder.ForceDefaults(True)

    def write(value):
        if isinstance(value, str):
            return builder.CreateString(value)
        if isinstance(value, np.ndarray):
            builder.Prep(16, value.nbytes)
            return builder.CreateNumpyVector(value.ravel())
        if isinstance(value, list):
            items = list(map(write, value))
            builder.StartVector(4, len(items), 4)
            for item in reversed(items):
                builder.PrependUOffsetTRelative(item)
            return builder.EndVector()
        offsets = {slot: write(field) for slot, field in value.items() if not isinstance(field, np.generic)}
        builder.StartObject(max(value, default=0) + 1)
        for slot, field in value.items():
            if slot in offsets:
                builder.PrependUOffsetTRelativeSlot(slot, offsets[slot], 0)
            else:
                getattr(builder, f"Prepend{field.dtype.name.title()}Slot")(slot, field.item(), 0)
        return builder.EndObject()

    builder.Finish(write(root), identifier)
    return bytes(builder.Output())
