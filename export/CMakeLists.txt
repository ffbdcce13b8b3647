dynode_sources()
dynode_requires(libzip)
dynode_embed(runtime/delay_line.inc runtime/integrator/control.inc runtime/integrator/exponential.inc
             runtime/integrator/rosenbrock.inc runtime/integrator/runge_kutta.inc
             export/c/integrator_support.inc
             export/c/interface.inc export/c/api.inc export/c/testbench.inc
             export/circuit/osdi_abi.inc export/circuit/osdi_device.inc
             export/fmu/instance.inc export/fmu/fmi2.inc export/fmu/fmi3.inc
             export/fmu/testbench.inc
             export/verify/verilog_a_to_c.xml export/verify/verilog_a_integrator.inc
             export/verify/cortex_m4_startup.inc
             examples/series_resistor.cir examples/current_drive.cir examples/anti_serial.cir
             examples/memory_cell.cir examples/inverter.cir examples/pund.cir)
