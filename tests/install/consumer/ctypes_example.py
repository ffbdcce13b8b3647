"""The ctypes example of the 0.1.0 manual, which must keep working."""

from ctypes import CDLL, Structure, byref, c_char, c_double, c_int, c_size_t, c_void_p

dn = CDLL("libdynode.so")


class Error(Structure):
    _fields_ = [("status", c_int), ("message", c_char * 1024)]


class Traces(Structure):
    _fields_ = [
        ("input_count", c_size_t),
        ("output_count", c_size_t),
        ("labels", c_char * (128 + 32) * (2 * 32)),
        ("count", c_size_t),
        ("traces", c_void_p),
    ]


def call(function, *arguments):
    error = Error()
    if function(*arguments, byref(error)):
        raise RuntimeError(error.message.decode(errors="replace"))


traces, model, runner = Traces(), c_void_p(), c_void_p()
call(dn.dn_traces_read, b"trace.csv", None, byref(traces))
call(dn.dn_fit, byref(traces), None, byref(model), None)
call(dn.dn_model_save, model, b"python.h5")

call(dn.dn_runner_create, model, None, byref(runner))
inputs, outputs = (c_double * traces.input_count)(), (c_double * traces.output_count)()
dn.dn_runner_start(runner, None, inputs, outputs)
for volts in [2.0] * 5 + [0.0] * 5:
    inputs[0] = volts
    dn.dn_runner_step(runner, inputs, c_double(0.4), outputs)
    print(f"{volts} V  {outputs[0]:.4g} A")

dn.dn_runner_destroy(runner)
dn.dn_model_destroy(model)
dn.dn_traces_clear(byref(traces))
