import sys

# Importing openvino would report to Intel's analytics; without this module it uses a stub.
sys.modules["openvino_telemetry"] = None
