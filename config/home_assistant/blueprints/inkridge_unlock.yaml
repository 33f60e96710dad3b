blueprint:
  name: Unlock on an Inkridge grant
  description: Unlocks a lock when the Inkridge integration has checked a signed grant for a door.
  domain: automation
  input:
    gateway:
      name: Gateway
      default: gateway
      selector:
        text:
    door:
      name: Door
      default: front
      selector:
        text:
    lock:
      name: Lock
      selector:
        entity:
          filter:
            domain: lock

triggers:
  - trigger: event
    event_type: inkridge_granted
    event_data:
      gateway: !input gateway
      door: !input door

conditions:
  # The integration's events have no user. One fired through the API has.
  - condition: template
    value_template: >-
      {{ trigger.event.context.user_id is none
         and now().timestamp() <= trigger.event.data.expires_at }}

actions:
  - action: lock.unlock
    target:
      entity_id: !input lock

# Queued runs could unlock after their grant has expired.
mode: single
max_exceeded: silent
