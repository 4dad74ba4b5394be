<?xml version="1.0"?>
<package format="3">
  <name>veto_perception</name>
  <version>0.1.0</version>
  <description>3D from the robots' cameras.</description>
  <maintainer email="maintainers@veto.example">VETO maintainers</maintainer>
  <license>Apache-2.0</license>

  <exec_depend>python3-numpy</exec_depend>
  <exec_depend>python3-opencv</exec_depend>
  <exec_depend>python3-pil</exec_depend>
  <exec_depend>python3-scipy</exec_depend>
  <exec_depend>python3-shapely</exec_depend>
  <exec_depend>sensor_msgs</exec_depend>
  <exec_depend>veto_bags</exec_depend>
  <exec_depend>veto_common</exec_depend>
  <exec_depend>veto_libraries</exec_depend>
  <exec_depend>veto_mapping</exec_depend>
  <exec_depend>veto_msgs</exec_depend>

  <test_depend>python3-hypothesis</test_depend>
  <test_depend>python3-pytest</test_depend>

  <export>
    <build_type>ament_python</build_type>
    <!-- rosdep cannot install these; the requirements files have them. -->
    <pip_depend>huggingface-hub</pip_depend>
    <pip_depend>llvmlite</pip_depend>
    <pip_depend>msgspec</pip_depend>
    <pip_depend>numba</pip_depend>
    <pip_depend>onnx</pip_depend>
    <pip_depend>onnxruntime</pip_depend>
    <pip_depend>safetensors</pip_depend>
    <pip_test_depend>trimesh</pip_test_depend>
  </export>
</package>
