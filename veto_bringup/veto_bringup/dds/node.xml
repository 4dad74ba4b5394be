<?xml version="1.0" encoding="UTF-8"?>
<!-- For the nodes of a lab on several machines. -->
<profiles xmlns="http://www.eprosima.com">
  <transport_descriptors>
    <!-- One Wi-Fi frame each: a larger datagram is lost whole with any of its parts. -->
    <transport_descriptor>
      <transport_id>frames</transport_id>
      <type>UDPv4</type>
      <maxMessageSize>1400</maxMessageSize>
      <receiveBufferSize>4194304</receiveBufferSize>
    </transport_descriptor>
  </transport_descriptors>
  <participant profile_name="node" is_default_profile="true">
    <rtps>
      <userTransports><transport_id>frames</transport_id></userTransports>
      <useBuiltinTransports>false</useBuiltinTransports>
    </rtps>
  </participant>
</profiles>
