# Driving from inside the level (VR) against driving by camera and radar (ROV): veto study run paper
version: 1
name: VR and ROV tele-operation
seed: 1
visits: 2
days_between_visits: 30

tasks:
  navigation: {kind: navigation, lab: maze.yaml, finish: [17, 7], time_limit: 1200}
  exploration: {kind: exploration, lab: office.yaml, symbols: 3, time_limit: 1200}

# With braking assistance, nobody could collide.
conditions:
  VR: {display: vr, braking: false}
  ROV: {display: rov, braking: false}

questionnaires:
  nasa_tlx: {when: trial}
  sus: {when: condition}
  preference:
    title: Last questions
    when: end
    questions:
      choice: {text: "Which way of driving would you choose?", choices: [VR, ROV, No preference]}
      why: {text: "Is there anything that you would like to tell us?"}
