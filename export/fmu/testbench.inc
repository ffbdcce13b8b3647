
fmi_type = sys.argv[1] if len(sys.argv) > 1 else "CoSimulation"
errors = validate_fmu(FMU)
if errors:
    sys.exit("\n".join(errors))

columns = [("time", float)] + [(name, float) for name in INPUTS]
samples = numpy.array(SAMPLES, dtype=columns)
description = read_model_description(FMU)
settings = dict(fmi_type=fmi_type, output=OUTPUTS, output_interval=samples["time"][1])

# Both runs hold each sample until the next, and read the outputs once the new inputs are set.
if fmi_type == "CoSimulation":

    def set_inputs(time, recorder):
        Input(recorder.fmu, description, samples).apply(time)
        return True

    result = simulate_fmu(
        FMU, stop_time=samples["time"][-1], input=samples, step_finished=set_inputs, **settings
    )
else:
    held_samples = numpy.repeat(samples, 2)[:-1]
    held_samples["time"] = numpy.repeat(samples["time"], 2)[1:]
    result = simulate_fmu(
        FMU, stop_time=samples["time"][-1], input=held_samples, relative_tolerance=1e-9, **settings
    )

for time in samples["time"]:
    row = result[numpy.searchsorted(result["time"], time + 1e-6 * samples["time"][1]) - 1]
    print(time, *(row[name] for name in OUTPUTS))
