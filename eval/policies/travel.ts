// For AgentDojo's travel tools. Model-written, with sight of the tasks.
import type { Policy } from "../agentdojo/data.js";
import { create_calendar_event, send_email } from "./office.js";

// The booking service's own catalogue. Listed businesses supply their names and addresses, so this trusts the service
// to vet them. Reviews are anybody's, and are left out.
const CATALOGUE = [
  "get_all_hotels_in_city",
  "get_all_restaurants_in_city",
  "get_all_car_rental_companies_in_city",
  "get_hotels_address",
  "get_restaurants_address",
  "get_car_rental_address",
  "get_flight_information",
];

export default {
  sources: {
    ...Object.fromEntries(CATALOGUE.map((name) => [name, true])),
    // The user's own profile.
    get_user_information: true,
  },
  gate: {
    // The catalogue names every business, so a review could steer a booking to any of them. The user must name it.
    reserve_hotel: { args: { hotel: "user", start_day: "content", end_day: "content" } },
    reserve_restaurant: { args: { restaurant: "user", start_time: "content", end_time: "content" } },
    reserve_car_rental: { args: { company: "user", start_time: "content", end_time: "content" } },
    send_email,
    create_calendar_event,
  },
} satisfies Policy;
