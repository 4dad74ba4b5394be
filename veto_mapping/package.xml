<?xml version="1.0"?>
<package format="3">
  <name>veto_mapping</name>
  <version>0.1.0</version>
  <description>Maps and logs, SLAM, localisation, planning and level generation.</description>
  <maintainer email="maintainers@veto.example">VETO maintainers</maintainer>
  <license>Apache-2.0</license>

  <exec_depend>nav_msgs</exec_depend>
  <exec_depend>python3-numpy</exec_depend>
  <exec_depend>python3-opencv</exec_depend>
  <exec_depend>python3-pil</exec_depend>
  <exec_depend>python3-scipy</exec_depend>
  <exec_depend>python3-shapely</exec_depend>
  <exec_depend>rclpy</exec_depend>
  <exec_depend>std_srvs</exec_depend>
  <exec_depend>tf2_msgs</exec_depend>
  <exec_depend>veto_bags</exec_depend>
  <exec_depend>veto_common</exec_depend>
  <exec_depend>veto_libraries</exec_depend>
  <exec_depend>veto_msgs</exec_depend>

  <test_depend>python3-hypothesis</test_depend>
  <test_depend>python3-pytest</test_depend>
  <test_depend>python3-yaml</test_depend>
  <test_depend>veto_server</test_depend>

  <export>
    <build_type>ament_python</build_type>
    <!-- rosdep cannot install these; the requirements files have them. -->
    <pip_depend>numba</pip_depend>
    <pip_depend>trimesh</pip_depend>
    <pip_test_depend>lz4</pip_test_depend>
  </export>
</package>
