"""MMUs in other processes, over ZeroMQ and msgpack."""
