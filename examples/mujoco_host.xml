<!-- A bench with a three-jointed arm on it. Z is up; the worker stands at the origin and faces -Y. -->
<mujoco model="bench with a robot arm">
  <option timestep="0.001" integrator="implicitfast"/>

  <default>
    <geom solref="0.01 1"/>
    <default class="robot">
      <!-- The links meet the worker and the bench, and not each other. -->
      <geom type="capsule" contype="2" conaffinity="1" rgba="0.9 0.5 0.1 1"/>
      <joint armature="0.1"/>
      <position kp="1500" kv="100" forcerange="-120 120"/>
    </default>
  </default>

  <worldbody>
    <light pos="0 -1 3"/>
    <geom name="floor" type="plane" size="3 3 0.1"/>
    <geom name="bench" type="box" pos="0.3 -0.7 0.45" size="0.8 0.4 0.45" rgba="0.6 0.5 0.4 1"/>
    <geom name="base" type="cylinder" pos="0.3 -0.95 0.95" size="0.09 0.05"/>

    <body name="turret" pos="0.3 -0.95 1.1" childclass="robot" gravcomp="1">
      <joint name="swing" axis="0 0 1"/>
      <geom fromto="0 0 -0.03 0 0 0.05" size="0.06"/>
      <body name="boom" pos="0 0 0.05" gravcomp="1">
        <joint name="lift" axis="1 0 0"/>
        <geom fromto="0 0 0 0 0.3 0.2" size="0.045"/>
        <body name="jib" pos="0 0.3 0.2" gravcomp="1">
          <joint name="bend" axis="1 0 0"/>
          <geom fromto="0 0 0 0 0.3 -0.2" size="0.035"/>
          <geom name="tool" fromto="0 0.3 -0.2 0 0.4 -0.2" size="0.03"/>
        </body>
      </body>
    </body>
  </worldbody>

  <actuator>
    <position name="swing" joint="swing" class="robot"/>
    <position name="lift" joint="lift" class="robot"/>
    <position name="bend" joint="bend" class="robot"/>
  </actuator>
</mujoco>
