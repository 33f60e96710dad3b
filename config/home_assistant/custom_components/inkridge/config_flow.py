"""Asks for a door and its key, and for a new key after a rotation."""

import re
from typing import Any

import voluptuous as vol
from homeassistant.config_entries import ConfigFlow, ConfigFlowResult
from homeassistant.helpers.selector import TextSelector, TextSelectorConfig, TextSelectorType

from . import DOMAIN

_NAME = r"[A-Za-z0-9_-]{1,64}"
_PATTERNS = {"gateway": _NAME, "door": _NAME, "key": r"[0-9a-fA-F]{64}"}
_KEY_FORM = vol.Schema(
    {vol.Required("key"): TextSelector(TextSelectorConfig(type=TextSelectorType.PASSWORD))}
)
_DOOR_FORM = vol.Schema(
    {vol.Required("gateway", default="gateway"): str, vol.Required("door", default="front"): str}
).extend(_KEY_FORM.schema)


def _checked(user_input: dict[str, Any] | None) -> tuple[dict[str, str], dict[str, str]]:
    """The values without the spaces that pasting adds, and an error for each that is malformed."""
    values = {field: text.strip() for field, text in (user_input or {}).items()}
    wrong = (field for field, text in values.items() if not re.fullmatch(_PATTERNS[field], text))
    return values, {field: "bad_key" if field == "key" else "bad_name" for field in wrong}


class InkridgeConfigFlow(ConfigFlow, domain=DOMAIN):
    async def async_step_user(self, user_input: dict[str, Any] | None = None) -> ConfigFlowResult:
        values, errors = _checked(user_input)
        if errors or not values:
            return self.async_show_form(step_id="user", data_schema=_DOOR_FORM, errors=errors)
        title = f"{values['gateway']}/{values['door']}"
        await self.async_set_unique_id(title)
        self._abort_if_unique_id_configured()
        return self.async_create_entry(title=title, data=values)

    async def async_step_reconfigure(
        self, user_input: dict[str, Any] | None = None
    ) -> ConfigFlowResult:
        values, errors = _checked(user_input)
        if errors or not values:
            return self.async_show_form(step_id="reconfigure", data_schema=_KEY_FORM, errors=errors)
        return self.async_update_reload_and_abort(
            self._get_reconfigure_entry(), data_updates=values
        )
