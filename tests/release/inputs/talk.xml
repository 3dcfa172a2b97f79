<bml xmlns="http://www.bml-initiative.org/bml/bml-1.0" id="hello">
  <speech id="words"><text>Will you come over <sync id="here"/>here</text></speech>
  <gesture id="beat" lexeme="BEAT" stroke="words:here"/>
</bml>
