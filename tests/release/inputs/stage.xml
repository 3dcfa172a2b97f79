<playerML><sceneDefinition>
  <character name="guide" stature="1.8" position="3 0 1" facing="90"/>
  <object name="globe" sphere="0.1" position="2 1.2 3"/>
</sceneDefinition></playerML>
